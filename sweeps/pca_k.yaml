# PCA with every k from 130 to 145, the range that Manning-Dahan searched
overrides:
  - reducer=pca
  - reducer.k=130:145
