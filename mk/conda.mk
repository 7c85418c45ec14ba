# Programs for tests and linting that Debian lacks. Each is installed from conda-forge, under build/.

CONDA ?= micromamba
CONDA_ROOT := build/conda

# $(call conda_create,DIRECTORY,PACKAGE)
conda_create = command -v $(CONDA) >/dev/null || \
	{ echo "$2 needs micromamba; or set CONDA to conda or mamba" >&2; exit 1; }; \
	echo Installing $2; \
	$(CONDA) create -q -y -p '$(CURDIR)/$(CONDA_ROOT)/$1' --override-channels -c conda-forge $2
