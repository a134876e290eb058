from facetlift.files import read_data_file


def model(dbt: object, session: object) -> object:
    return read_data_file("data/tier_changes.csv", required_columns=["customer_id"])
