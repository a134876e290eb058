packages:
  # A copy of facetlift. To upgrade it, install the new library, delete this directory,
  # and run `facetlift init --package-only .`
  - local: vendor/facetlift
