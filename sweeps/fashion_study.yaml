# Manning-Dahan (2017), "PCA and Autoencoders", on Fashion-MNIST
overrides:
  - data=fashion_mnist
  - refit=true  # as in the paper, each arm's winner is fitted on all 60,000 training rows

arms:
  no_reduction:
    - reducer=none
  pca_elbow:
    - reducer=pca
    - reducer.elbow=true
  pca_search:
    - reducer=pca
    - reducer.k=130:145
  autoencoder_frozen:
    - reducer=autoencoder
    - reducer.k=32
  autoencoder_tuned:
    - reducer=autoencoder
    - reducer.k=32
    - classifier=softmax
  linear_equivalence:
    - reducer=linear_autoencoder
    - reducer.k=32

# Each entry is set beside its arm's winner. The paper's winner in pca_search was k = 141.
published:
  - arm: no_reduction
    metrics: {test/f1_macro: 0.75}
  - arm: pca_elbow
    metrics: {test/f1_macro: 0.32}
  - arm: pca_search
    metrics:
      test/f1_macro: 0.73
      test/f1/T-shirt/top: 0.78
      test/f1/Trouser: 0.95
      test/f1/Pullover: 0.59
      test/f1/Dress: 0.80
      test/f1/Coat: 0.58
      test/f1/Sandal: 0.74
      test/f1/Shirt: 0.33
      test/f1/Sneaker: 0.85
      test/f1/Bag: 0.87
      test/f1/Ankle boot: 0.83
  - arm: autoencoder_tuned
    metrics:
      test/f1_macro: 0.86
      test/f1/T-shirt/top: 0.82
      test/f1/Trouser: 0.97
      test/f1/Pullover: 0.78
      test/f1/Dress: 0.85
      test/f1/Coat: 0.77
      test/f1/Sandal: 0.96
      test/f1/Shirt: 0.67
      test/f1/Sneaker: 0.95
      test/f1/Bag: 0.95
      test/f1/Ankle boot: 0.96
