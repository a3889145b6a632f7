"""Multinomial logistic regression, solved to convergence."""

from dimsweep.classifiers.logistic.estimator import Logistic

__all__ = ["Logistic"]
