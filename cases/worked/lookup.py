"""Selection by index, by key, by hash or by chance."""

from cases.worked._example import floats, ints, quant8, worked

ROWS = floats([[1, 2], [3, 4], [5, 6]])

worked(
    "GATHER",
    "Along axis 1 the indices pick columns: first column 2, then column 0.",
    input=floats([[1, 2, 3], [4, 5, 6]]),
    axis=1,
    indices=ints([2, 0]),
    gives=floats([[3, 1], [6, 4]]),
)
worked(
    "GATHER",
    "Axis -2 is axis 0, so the indices pick rows. The shape of the indices takes the place of that axis.",
    input=ROWS,
    axis=-2,
    indices=ints([[2, 0, 2]]),
    gives=floats([[[5, 6], [1, 2], [5, 6]]]),
)
worked(
    "EMBEDDING_LOOKUP",
    "Each lookup is the number of a row: first row 2, then row 0.",
    lookups=ints([2, 0]),
    values=ROWS,
    gives=floats([[5, 6], [1, 2]]),
)
worked(
    "HASHTABLE_LOOKUP",
    "The keys 30 and 10 belong to rows 2 and 0. There are no keys 15 and 40, so those lookups give zeros. A hit may "
    "be any byte but 0, and Android's CPU code writes 1.",
    lookups=ints([30, 15, 10, 40]),
    keys=ints([10, 20, 30]),
    values=ROWS,
    gives=[floats([[5, 6], [0, 0], [1, 2], [0, 0]]), quant8([1, 0, 1, 0], 1.0)],
)

# FarmHash's Fingerprint64 of a float32 seed followed by an int32 element, as a signed number in units of 1e18:
#
#   seed          1      2      3      4      5
#   element 7   5.66  -1.43   3.22   8.61   1.71
#   element 8  -0.13  -6.06   1.38   6.39  -4.21
worked(
    "LSH_PROJECTION",
    "The HAL names no hash; Android's CPU code takes FarmHash's Fingerprint64 of each seed with each element. In "
    "units of 1e18, the three seeds give 5.66 and -0.13, -1.43 and -6.06, and 3.22 and 1.38. A bit is 1 where the "
    "weighted sum is positive, as 5.66 - 3 * -0.13 is.",
    seeds=floats([[1, 2, 3]]),
    input=ints([7, 8]),
    weights=floats([1, -3]),
    projection=2,
    gives=ints([1, 1, 0]),
)
for projection, offset, signatures in [
    (3, "The second gets an offset of 8.", [6, 9]),
    (1, "The deprecated projection adds no offset.", [6, 1]),
]:
    worked(
        "LSH_PROJECTION",
        f"With the hash of Android's CPU code, the rows of seeds give the binary numbers 110 and 001. {offset}",
        seeds=floats([[1, 3, 2], [5, 2, 4]]),
        input=ints([7, 8]),
        projection=projection,
        gives=ints(signatures),
    )

worked(
    "RANDOM_MULTINOMIAL",
    "The HAL does not say how the seeds become samples. But in each row here one class is exp(100) times as likely as "
    "any other, so every sample is that class.",
    logits=floats([[0, 0, 100], [50, -50, -50]]),
    samples=4,
    seeds=ints([1, 2]),
    gives=ints([[2, 2, 2, 2], [0, 0, 0, 0]]),
)
