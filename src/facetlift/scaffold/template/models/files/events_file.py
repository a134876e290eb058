from facetlift.files import read_data_file


def model(dbt: object, session: object) -> object:
    # Amounts such as 22,54 and 1,100.00 become numbers. One that cannot be read stops the run.
    return read_data_file("data/events.csv", required_columns=["unit_id"], parse_amounts=True)
