# How small can a PCA code be? Doubles k, beside the baseline without a reducer
overrides:
  - reducer=none,pca
  - reducer.k=2,4,8,16,32,48,64,96,128,192,256
