from facetlift.files import read_data_file


def model(dbt: object, session: object) -> object:
    # Every column is text, so that an id such as 007 stays as it is. facetlift parses the times.
    return read_data_file("data/exposures.csv", required_columns=["unit_id"])
