# Maven takes seconds even with nothing to do, so it only fetches the libraries.
need = $(if $(shell command -v $(1)),,$(error $(1) was not found; install $(2)))

target/Main.class: $(wildcard src/*.java lib/*.jar) | lib
	$(call need,javac,a JDK (Debian: default-jdk))
	javac --release 11 -encoding UTF-8 -cp 'lib/*' -d target src/*.java

# After a change to pom.xml, delete lib.
lib:
	$(call need,mvn,Maven (Debian: maven))
	mvn --batch-mode --quiet dependency:copy-dependencies -DoutputDirectory=lib
