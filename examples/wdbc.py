"""Learns rules from the Wisconsin breast cancer table that scikit-learn ships, and tests them."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from gabil import GABIL

data = load_breast_cancer(as_frame=True)
X, X_test, y, y_test = train_test_split(data.data, data.target_names[data.target], random_state=0)
model = GABIL(random_state=0).fit(X, y)
print(model.rules_)
print(f"Held-out accuracy: {model.score(X_test, y_test):.1%} of {len(y_test)} rows")
