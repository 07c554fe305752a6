PRIOR_ROWS: float
