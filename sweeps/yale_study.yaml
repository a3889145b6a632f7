# Tran (2011), "Dimensionality Reduction with PCA", on a subset of Yale Faces B
overrides:
  - data=yale_b
  - data.seed=0:9
  - data.validation=0.1
  - reducer.k=2,10
  - code_scaling=standard
  - classifier=svm
  - classifier.C=10
  - search.metric=val/accuracy

# These settings are fixed, because 62 validation rows cannot tell good ones apart.
# docs/results.md says where they came from.
arms:
  pca:
    - reducer=pca
  autoencoder:
    - reducer=autoencoder
    - reducer.hidden=[128]
    - reducer.activation=elu
    - reducer.lr=0.002
    - reducer.batch_size=64
    - reducer.epochs=150
    - reducer.patience=150

published:
  - arm: pca
    where: {reducer.k: 10}
    metrics: {test/accuracy: 0.975}
  - arm: autoencoder
    where: {reducer.k: 10}
    metrics: {test/accuracy: 0.998}
