package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.cli.demo.DemoTable;
import dev.deice.core.runtime.ProgressListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnownedCommandTest {
  @TempDir Path folder;
  @AutoClose DemoTable table;

  @BeforeEach
  void write() throws IOException {
    folder = folder.toRealPath();
    table =
        DemoTable.write(
            Files.createDirectory(folder.resolve("lake")),
            2,
            Instant.now(),
            ProgressListener.SILENT);
    Files.write(Files.createDirectories(folder.resolve("junk/a")).resolve("x"), new byte[2000]);
  }

  private Invocation unowned(Path location, String option) {
    return Invocation.of("unowned", location.toString(), "--catalog=" + table.catalogUrl(), option);
  }

  @Test
  void itListsAFolderWithItsFiguresAndSaysWhatItCannotKnow() {
    Invocation text = unowned(folder, "--state-dir=" + folder.resolve("state"));
    JsonNode json = unowned(folder, "--json").document();

    assertThat(text.status()).isZero();
    assertThat(text.words())
        .containsSubsequence(
            "1 folder of no table",
            "2.0 kB",
            "* " + folder + "/junk/",
            "may be in use",
            "cannot see other catalogs");
    assertThat(json.at("/unowned/0/size/bytes").asLong()).isEqualTo(2000);
    assertThat(unowned(folder.resolve("junk"), "--state-dir=" + folder.resolve("state")).out())
        .contains("Check --catalog");
    assertThat(unowned(folder.resolve("absent"), "--json").status()).isEqualTo(2);
  }

  @Test
  void anUnreadableTableFailsTheCommand() throws IOException {
    try (var files = Files.walk(folder)) {
      for (Path list : files.filter(file -> file.toString().contains("/snap-")).toList()) {
        Files.delete(list);
      }
    }

    Invocation call = unowned(folder, "--state-dir=" + folder.resolve("state"));

    assertThat(call.status()).isOne();
    assertThat(call.out())
        .contains("UNVERIFIED", DemoTable.NAME + ": ")
        .doesNotContain("of no table");
    assertThat(call.err()).contains("no folder is known to be unowned");
  }
}
