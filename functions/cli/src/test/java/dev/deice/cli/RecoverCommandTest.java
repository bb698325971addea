package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.cli.demo.DemoTable;
import dev.deice.core.runtime.ProgressListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecoverCommandTest {
  @TempDir Path folder;
  @AutoClose DemoTable table;

  private Invocation recover(String... flags) {
    return Invocation.of(
        Stream.concat(
                Stream.of(
                    "recover",
                    DemoTable.NAME,
                    "--catalog=" + table.catalogUrl(),
                    "--state-dir=" + folder.resolve("state")),
                Stream.of(flags))
            .toArray(String[]::new));
  }

  @Test
  void namesTheLossAndMakesItOnlyWithBothFlags() throws IOException {
    table = DemoTable.write(folder.toRealPath(), 3, Instant.now(), ProgressListener.SILENT);
    assertThat(recover("--deep").words()).contains("No damage was found");
    try (Stream<Path> files = Files.walk(folder)) {
      Files.delete(
          files.filter(file -> file.toString().endsWith(".parquet")).findAny().orElseThrow());
    }

    Invocation refused = recover("--apply");
    assertThat(refused.status()).isEqualTo(1);
    assertThat(refused.words())
        .contains(
            "logs.requests: damaged\n",
            "LOSS: Drop data files in main (1, with 200 rows)",
            "repeat this command with --apply --accept-loss");
    assertThat(recover("--accept-loss").words())
        .contains("logs.requests: damaged\n", "Nothing was changed");

    JsonNode applied = recover("--apply", "--accept-loss", "--json").table().get("recovery");
    assertThat(applied.get("applied").asBoolean()).isTrue();
    assertThat(applied.findValuesAsText("kind")).contains("expire", "drop_data_file");
    assertThat(recover().words()).contains("No damage was found");
  }
}
