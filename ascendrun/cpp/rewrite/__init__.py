"""From preprocessed Ascend C to plain C++."""
