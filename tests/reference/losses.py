"""Each training loss for one row, straight from its definition, in as many digits as it takes."""

import mpmath

mp = mpmath.mp.clone()
mp.dps = 400


def sigmoid_of_margin(y, score):
    return 1 / (1 + mp.exp(-(1 if y == 1 else -1) * mp.mpf(score)))


def margin_loss(name, y, score, cut=-1, gamma=2, alpha=None):
    margin = (1 if y == 1 else -1) * mp.mpf(score)
    if name == "focal":
        p = sigmoid_of_margin(y, score)
        share = 1 if alpha is None else alpha if y == 1 else 1 - mp.mpf(alpha)
        return -share * (1 - p) ** gamma * mp.log(p)
    return {
        "perceptron": lambda: max(0, -margin),
        "hinge": lambda: max(0, 1 - margin),
        "ramp": lambda: min(1 - cut, max(0, 1 - margin)),
        "exponential": lambda: mp.exp(-margin),
        "logistic": lambda: mp.log(1 + mp.exp(-margin)),
    }[name]()


def multiclass_focal(y, logits, gamma=0, alpha=None):
    odds = [mp.exp(mp.mpf(logit)) for logit in logits]
    p = odds[y] / mp.fsum(odds)
    return -(1 if alpha is None else alpha[y]) * (1 - p) ** gamma * mp.log(p)


def cross_entropy(p, q):
    return -mp.fsum(a * mp.log(b) for a, b in zip(p, q, strict=True) if a)


def binary_cross_entropy(y, q):
    return cross_entropy([1 - mp.mpf(y), y], [1 - mp.mpf(q), q])


def kl_divergence(p, q):
    return cross_entropy(p, q) - cross_entropy(p, p)


def large_margin_softmax(y, x, class_weights, margin):
    logits = [mp.fdot(x, w) for w in class_weights]
    scale = mp.norm(x) * mp.norm(class_weights[y])
    if scale:
        theta = mp.acos(max(-1, min(1, logits[y] / scale)))
        k = min(int(theta * margin / mp.pi), margin - 1)
        logits[y] = scale * ((-1) ** k * mp.cos(margin * theta) - 2 * k)
    return multiclass_focal(y, logits)


def center(y_true, features, weights):
    losses = []
    for y, x in zip(y_true, features, strict=True):
        mates = [row for row, label in enumerate(y_true) if label == y]
        total = mp.fsum(weights[row] for row in mates)
        mean = [
            mp.fdot((weights[row], features[row][at]) for row in mates) / total
            for at in range(len(x))
        ]
        losses.append(mp.fsum((a - b) ** 2 for a, b in zip(x, mean, strict=True)) / 2)
    return losses
