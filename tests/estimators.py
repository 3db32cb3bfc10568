"""Every public estimator, configured to run quickly on small data."""

import importlib
import inspect
import pkgutil

from sklearn.base import BaseEstimator

import sksubtype

#: Arguments that an estimator needs, or that make it keep some genes of a small cohort.
ARGUMENTS = {
    "InteractionCoxSelector": {"fdr": 0.5},
}


def public_classes():
    modules = [
        importlib.import_module(f"sksubtype.{module.name}")
        for module in pkgutil.iter_modules(sksubtype.__path__)
        if not module.name.startswith("_")
    ]
    members = [
        getattr(module, name) for module in modules for name in getattr(module, "__all__", ())
    ]
    found = {m for m in members if inspect.isclass(m) and issubclass(m, BaseEstimator)}
    return sorted(found, key=lambda cls: cls.__name__)


def instances(condition=lambda estimator: True):
    built = [cls(**ARGUMENTS.get(cls.__name__, {})) for cls in public_classes()]
    return [estimator for estimator in built if condition(estimator)]


def is_transformer(estimator):
    return hasattr(estimator, "transform")


def is_selector(estimator):
    return hasattr(estimator, "get_support")


def is_model(estimator):
    return hasattr(estimator, "predict")
