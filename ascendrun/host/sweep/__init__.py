"""Running an operator over awkward cases: `cases` chooses them, `trial` runs one, `shrink` makes a failure small."""
