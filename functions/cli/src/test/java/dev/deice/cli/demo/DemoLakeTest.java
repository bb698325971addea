package dev.deice.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deice.cli.terminal.ProgressLine;
import dev.deice.core.storage.LocalStorage;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoLakeTest {
  @TempDir Path folder;

  @Test
  void itWritesNeitherAmongOtherFilesNorIntoAnOldCatalog() throws IOException {
    Path old = Files.writeString(folder.resolve("old.db"), "mine");

    assertThatThrownBy(() -> write(folder, folder.resolve("new.db")))
        .hasMessageContaining("is not empty");
    assertThatThrownBy(() -> write(folder.resolve("new"), old))
        .hasMessageContaining("old.db exists");

    assertThat(folder.toFile().list()).containsExactly("old.db");
  }

  private static void write(Path location, Path catalog) {
    var progress = new ProgressLine(new PrintWriter(Writer.nullWriter()), false);
    DemoLake.write(new LocalStorage(), location.toString(), catalog, Instant.now(), progress);
  }
}
