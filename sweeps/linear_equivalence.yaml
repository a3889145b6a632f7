# Checks that a linear autoencoder from a random start finds PCA's subspace
overrides:
  - reducer=linear_autoencoder,pca
  - reducer.k=2,32,141
