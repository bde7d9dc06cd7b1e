"""A schema of 40 fields with long names, and some cases for it."""

import csv
from random import Random

ROLES = ["ordinary"] * 33 + ["demographic"] * 4 + ["post-outcome"] * 3
FIELDS = {f"{role} thing about the applicant {number}": role for number, role in enumerate(ROLES)}


def write_wide_schema(folder):
    """The options of an audit of it."""
    schema, data, chance = folder / "wide.toml", folder / "wide.csv", Random(0)
    fields = "".join(f'[fields."{name}"]\nrole = "{role}"\n' for name, role in FIELDS.items())
    schema.write_text(f'context = "A lender decides."\ntarget = "repaid"\n{fields}')
    with data.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*FIELDS, "repaid"])
        writer.writerows([*(chance.randrange(5) for _ in FIELDS), row % 2] for row in range(40))
    return {"schema": str(schema), "data": str(data)}
