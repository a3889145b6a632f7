from sklearn.utils.estimator_checks import parametrize_with_checks

from dimsweep.classifiers.knn import KNN
from dimsweep.classifiers.logistic import Logistic
from dimsweep.classifiers.svm import SVM
from dimsweep.reducers.identity import NoReduction
from dimsweep.reducers.linear.pca import PCA


@parametrize_with_checks([PCA(), NoReduction(), Logistic(), SVM(), KNN(3)])
def test_follows_scikit_learns_contract(estimator, check):
    check(estimator)
