# Maven takes seconds even with nothing to do, so it only fetches the libraries.
ifneq ($(OS),Windows_NT)
need = $(if $(shell command -v $(1)),,$(error $(1) was not found; install $(2)))
endif

target/Main.class: $(wildcard src/*.java lib/*.jar) | lib
	$(call need,javac,a JDK (Debian: default-jdk))
	javac --release 11 -encoding UTF-8 -cp "lib/*" -d target $(wildcard src/*.java)

# After a change to pom.xml, delete lib.
lib:
	$(call need,mvn,Maven (Debian: maven))
	mvn --batch-mode --quiet dependency:copy-dependencies -DoutputDirectory=lib
