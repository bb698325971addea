package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.deice.cli.demo.DemoTable;
import dev.deice.cli.demo.DemoWriter;
import dev.deice.cli.shell.Shell;
import dev.deice.core.runtime.ProgressListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A table of six commits a week apart, and a shell to paste deice's commands into. */
abstract class PastingTestBase {
  @TempDir Path folder;
  @AutoClose DemoTable table;
  @AutoClose DemoWriter writer;

  @BeforeEach
  void writeTable() throws IOException {
    folder = folder.toRealPath();
    table = DemoTable.write(folder, 6, Instant.now(), ProgressListener.SILENT);
    writer = new DemoWriter(table);
  }

  /** {@code words} are separated by spaces. The table goes after the first. */
  Invocation deice(String words, String... more) {
    return on(DemoTable.NAME, words, more);
  }

  Invocation on(String name, String words, String... more) {
    List<String> typed = List.of(words.split(" ", -1));
    return Invocation.of(
        Stream.of(
                List.of(typed.get(0), name),
                typed.subList(1, typed.size()),
                List.of(more),
                List.of("--catalog", table.catalogUrl(), "--state-dir", state().toString()))
            .flatMap(List::stream)
            .toArray(String[]::new));
  }

  Path state() {
    return folder.resolve("deice's $state");
  }

  static Invocation paste(String line) throws IOException {
    return Invocation.of(Shell.BASH.arguments(line).toArray(String[]::new));
  }

  static JsonNode finding(Invocation probe, String code) {
    return probe
        .table()
        .get("findings")
        .valueStream()
        .filter(finding -> finding.get("code").asText().equals(code))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }

  static Stream<String> commands(Invocation text) {
    return text.out().lines().filter(line -> line.matches(" +deice .* --catalog .*"));
  }

  static String onlyCommand(Invocation text) {
    assertThat(commands(text).distinct()).as(text.out()).hasSize(1);
    return commands(text).findFirst().orElseThrow();
  }

  Path stray(String name, int bytes) throws IOException {
    Path file = Files.write(table.location().resolve(name), new byte[bytes]);
    return Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofDays(9))));
  }
}
