"""Neural networks only: no file, tokenizer or decoding code.

Shapes: B batch, T target or query tokens, S source tokens, D width, H heads, V vocabulary.
A mask is True where a token is real and may be attended to.
"""
