# Packages, under build/.

.PHONY: deb dist sysroots

DEB_ROOT := build/deb/debian/perf2json

deb:
	rm -rf build/deb
	$(MAKE) install DESTDIR=$(DEB_ROOT) PREFIX=/usr \
		ZSH_COMPLETION_DIR=/usr/share/zsh/vendor-completions
	CC='$(CC)' packaging/deb/build $(DEB_ROOT) $(VERSION) build

# The source of the last commit, without changes that have not been committed.
dist:
	@[ -e .git ] || { echo 'make dist needs a git clone' >&2; exit 1; }
	@mkdir -p build
	git archive --prefix=perf2json-$(VERSION)/ -o build/perf2json-$(VERSION).tar.gz HEAD

# Downloads arm64 libraries and old kernel headers for tests/packaging/portable.bats.
sysroots:
	packaging/fetch-sysroots build/sysroots
