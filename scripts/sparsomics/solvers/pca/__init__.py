"""What only sparse PCA needs: solvers on a covariance matrix, constraints and variance."""
