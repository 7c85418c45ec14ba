# make install, uninstall, deb and dist. Installing runs nothing that was built, so it suits a cross build.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/perf2json
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions
INSTALL ?= install

# zsh and dash leave the tilde in PREFIX=~/.local, and the recipes quote their paths.
expand_tilde = $(if $(filter ~ ~/%,$($1)),$(eval override $1 := $$(patsubst ~%,$$(HOME)%,$$($1))))
$(foreach name,DESTDIR PREFIX BINDIR DATADIR MANDIR DOCDIR BASH_COMPLETION_DIR ZSH_COMPLETION_DIR,\
	$(call expand_tilde,$(name)))

# $(call installed,ACTION) is $(call ACTION,DIRECTORY,FILES,MODE) for everything that is installed.
# `check` looks for the workload beside perf2json.
define installed
$(call $1,$(BINDIR),$(BUILD)/perf2json $(WORKLOAD),755)
$(call $1,$(MANDIR)/man1,docs/perf2json.1,644)
$(call $1,$(BASH_COMPLETION_DIR),packaging/bash/perf2json,644)
$(call $1,$(ZSH_COMPLETION_DIR),packaging/zsh/_perf2json,644)
$(call $1,$(DATADIR)/perf2json/schemas,$(wildcard schemas/*.json),644)
$(call $1,$(DATADIR)/perf2json/samples,$(wildcard samples/*.json samples/*.jq),644)
$(foreach path,$(sort $(dir $(wildcard samples/checks/*.json samples/checks/*/*.json))),
$(call $1,$(DATADIR)/perf2json/$(path:/=),$(wildcard $(path)*.json),644))
$(call $1,$(DOCDIR),$(wildcard README.md CHANGELOG.md CONTRIBUTING.md LICENSE),644)
$(call $1,$(DOCDIR)/docs,$(wildcard docs/*.md docs/*.svg docs/*.png),644)
endef

# The manual expects these beside it, as in a checkout.
LINKED_FROM_DOCS := samples schemas

copy_files = $(if $2,@echo 'install $(DESTDIR)$1' && $(INSTALL) -D -m $3 -t '$(DESTDIR)$1' $2)
remove_files = @echo 'uninstall $(DESTDIR)$1' && \
	for name in $(notdir $2); do rm -f '$(DESTDIR)$1'/$$name || exit; done

.PHONY: install uninstall deb dist

install: $(BUILD)/perf2json $(WORKLOAD)
	$(call installed,copy_files)
	@for name in $(LINKED_FROM_DOCS); do \
		[ -e '$(DESTDIR)$(DOCDIR)'/$$name ] || \
			ln -sfr '$(DESTDIR)$(DATADIR)/perf2json'/$$name '$(DESTDIR)$(DOCDIR)' || exit; \
	done

uninstall:
	$(call installed,remove_files)
	@for name in $(LINKED_FROM_DOCS); do \
		[ ! -L '$(DESTDIR)$(DOCDIR)'/$$name ] || rm '$(DESTDIR)$(DOCDIR)'/$$name || exit; \
	done
	@for own in '$(DESTDIR)$(DATADIR)/perf2json' '$(DESTDIR)$(DOCDIR)'; do \
		[ ! -d "$$own" ] || find "$$own" -type d -empty -delete || exit; \
	done

DEB_ROOT := build/deb/debian/perf2json

deb: $(BUILD)/perf2json $(WORKLOAD)
	rm -rf build/deb
	$(MAKE) install DESTDIR=$(DEB_ROOT) PREFIX=/usr \
		ZSH_COMPLETION_DIR=/usr/share/zsh/vendor-completions
	CC='$(CC)' packaging/deb/build $(DEB_ROOT) $(VERSION) build

# The source of the last commit, without changes that have not been committed.
dist:
	@[ -e .git ] || { echo 'make dist needs a git clone' >&2; exit 1; }
	@mkdir -p build
	git archive --prefix=perf2json-$(VERSION)/ -o build/perf2json-$(VERSION).tar.gz HEAD
