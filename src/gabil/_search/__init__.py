"""The options, plans and outcomes of native searches."""
