package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.catalog.TableName;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class CommandWriterTest {
  private static final Map<String, String> ENVIRONMENT =
      Map.of("AWS_PROFILE", "my dev", "AWS_REGION", "eu-west-1", "AWS_SESSION_TOKEN", "hunter2");

  private static String line(String... typed) {
    var probe = new CommandLine(new ProbeCommand());
    probe.parseArgs(typed);
    return new CommandWriter(probe.getCommandSpec(), ENVIRONMENT)
        .write("run", TableName.parse("db.t"), List.of())
        .orElseThrow();
  }

  @Test
  void glueStaysTheSameAccountAndRegionInAnotherShell() {
    assertThat(line()).isEqualTo("AWS_PROFILE='my dev' AWS_REGION=eu-west-1 deice run db.t");
    assertThat(List.of(line("--catalog= Glue"), line("--catalog=named")))
        .allMatch(line -> line.startsWith("AWS_PROFILE="));
    assertThat(line("--catalog=thrift://host:9083")).startsWith("deice run");
  }

  @ParameterizedTest
  @CsvSource({"a.db, HERE/a.db", "file:a.db, file:HERE/a.db", "file:/a.db, file:/a.db"})
  void aSqliteFileStaysTheSameInAnotherFolder(String typed, String written) {
    assertThat(line("--catalog=jdbc:sqlite:" + typed))
        .containsPattern("jdbc:sqlite:" + written.replace("HERE", "/.+"));
  }
}
