"""The scikit-learn conventions that all the estimators share: column names, labels and tags."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from gabil import _old_pickles
from gabil._input.batch import label_array, read_label
from gabil._input.columns import Frame, read_frame
from gabil._input.values import Value

# The version of a pickled estimator's state. Every released version must stay readable.
STATE_VERSION = 1


class TableEstimator(BaseEstimator):
    """A subclass keeps what it has learnt in public attributes and in `_state`, which it turns into plain data."""

    _state: Any
    n_features_in_: int
    feature_names_in_: np.ndarray
    classes_: np.ndarray
    _names: list[str] | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_names")

    def __getstate__(self) -> dict[str, Any]:
        attributes = {name: value for name, value in vars(self).items() if name != "_trained_by"}
        if "_state" in attributes:
            attributes["_state"] = self._save_state()
        return {"gabil_state_version": STATE_VERSION, "attributes": attributes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "gabil_state_version" not in state:
            state = {"gabil_state_version": 1, "attributes": _old_pickles.upgrade(state)}
        if state["gabil_state_version"] > STATE_VERSION:
            raise ValueError(
                f"the pickle has state version {state['gabil_state_version']}, newer than {STATE_VERSION}; "
                "upgrade gabil to open it"
            )
        # A parameter that is newer than the pickle takes its default. A user's subclass inherits ours.
        for kind in reversed(type(self).__mro__):
            parameters = inspect.signature(vars(kind)["__init__"]).parameters if "__init__" in vars(kind) else {}
            self.__dict__.update({name: p.default for name, p in parameters.items() if p.default is not p.empty})
        self.__dict__.update(state["attributes"])
        if "_state" in state["attributes"]:
            self._state = self._restore_state(state["attributes"]["_state"])

    def _save_state(self) -> dict[str, Any]:
        """`_state` as built-in types, arrays and public classes."""
        raise NotImplementedError

    def _restore_state(self, state: dict[str, Any]) -> Any:
        raise NotImplementedError

    def _check_fitted(self) -> None:
        if not hasattr(self, "_names"):
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")

    def _read_again(self, X: Any) -> Frame:
        """`X`, checked against the columns of the first call and named as they were."""
        self._check_fitted()
        frame = read_frame(X)
        if frame.names == self._names and frame.n_columns == self.n_features_in_:
            return frame
        validate_data(self, X, reset=False, skip_check_array=True)
        if frame.n_columns != self.n_features_in_ or (frame.names and self._names):
            raise ValueError("the columns of X must be those that were passed during fit, in the same order")
        return replace(frame, names=self._names)

    def _note_columns(self, frame: Frame) -> None:
        self._names, self.n_features_in_ = frame.names, frame.n_columns
        if frame.names is not None:
            self.feature_names_in_ = np.array(frame.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _note_classes(self, classes: list[Value], y: Any) -> None:
        """Keeps the type of numeric labels, wherever it holds them all."""
        self.classes_ = label_array(classes)
        dtype = getattr(y, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and self.classes_.dtype.kind == "i":
            typed = self.classes_.astype(dtype)
            self.classes_ = typed if typed.tolist() == classes else self.classes_


def read_classes(classes: Any) -> list[Value]:
    if classes is None:
        return []
    if isinstance(classes, str) or not hasattr(classes, "__iter__"):
        raise ValueError(f"classes must be a list of labels, not {classes!r}")
    return [read_label(label) for label in classes]
