"""The expected numbers. `ascendrun op --verify`, `sweep` and `test` find this file by themselves."""


def golden(x, gamma, bias=None, alpha=1.0):
    y = alpha * x.astype(float) * gamma.reshape(-1)
    return y if bias is None else y + bias.reshape(-1)
