# `None` and `[]` join to the type of `[]`, so their order makes no difference.
rows: [[int]] = None
rows = [None, [], [1]]
print(len(rows))
rows = [[], None, [1]]
print(rows[1] is None)
