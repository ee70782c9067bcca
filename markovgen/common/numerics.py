"""The version of the numbers, as distinct from that of the package or of a file's format."""

# Raise this whenever the same settings come to give other numbers, beyond rounding: a new random stream, a mended or
# sharper bound, another rule for a verdict. A sweep then computes its stored cells again, and mixes none of them in.
# A new setting or a new field of a row needs no change here.
NUMERICS = 2
