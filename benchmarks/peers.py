"""The item response model as a sparse logistic regression in scikit-learn."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchvalid.stats.irt import ABILITY_RIDGE, ITEM_RIDGE


def logistic_fit(matrices, masks, *, solver="liblinear", tol=1e-4, mean_scale=10):
    """The logit of every cell, with one ability shared by all `matrices`, fitted to the cells of `masks`.

    scikit-learn has one penalty, so each column is scaled to give it its own; a large scale leaves μ nearly free.
    """
    models, blocks = len(matrices[0]), []
    for side, matrix in enumerate(matrices):
        items = matrix.shape[1]
        own = sparse.hstack([-sparse.eye(items) / ITEM_RIDGE**0.5, np.full((items, 1), float(mean_scale))])
        row = [sparse.kron(sparse.eye(models), np.ones((items, 1))) / (ABILITY_RIDGE * len(matrices)) ** 0.5]
        row += [sparse.kron(np.ones((models, 1)), own) if other == side else None for other in range(len(matrices))]
        blocks.append(row)
    design = sparse.bmat(blocks, format="csr")
    design.eliminate_zeros()
    y, used = (np.concatenate([part.ravel() for part in parts]) for parts in (matrices, masks))
    training, fit = design[used], LogisticRegression(C=1, fit_intercept=False, solver=solver, tol=tol, max_iter=1000)

    def run():
        logits = np.split(
            fit.fit(training, y[used]).decision_function(design), np.cumsum([m.size for m in matrices])[:-1]
        )
        return [part.reshape(matrix.shape) for part, matrix in zip(logits, matrices, strict=True)]

    return run
