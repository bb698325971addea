# The programs that only tests tagged slow run. They are large, so `./mvnw verify` does not install them.
name: deice-slow-tests
channels:
  - conda-forge
  - nodefaults
dependencies:
  - opentofu=1.11
  - terraform-provider-aws=6.46
  - awscli=2
  - actionlint
