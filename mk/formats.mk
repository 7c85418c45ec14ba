# What the tests of decode and of the output formats need.

PACKAGES_test += time
