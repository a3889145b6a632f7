from sklearn.utils.estimator_checks import parametrize_with_checks

from dimsweep.classifiers.knn import KNN
from dimsweep.classifiers.logistic import Logistic
from dimsweep.classifiers.svm import SVM
from dimsweep.reducers.identity import NoReduction
from dimsweep.reducers.linear.lda import LDA
from dimsweep.reducers.linear.pca import PCA
from dimsweep.reducers.linear.pls import PLS
from dimsweep.reducers.linear.select import Select
from dimsweep.reducers.linear.truncate import Truncate

REDUCERS = [PCA(), NoReduction(), LDA(), PLS(), Select(rank="forward"), Truncate()]


@parametrize_with_checks([*REDUCERS, Logistic(), SVM(), KNN(3)])
def test_follows_scikit_learns_contract(estimator, check):
    check(estimator)
