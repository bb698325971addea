package dev.deice.system.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.harness.AgedTable;
import dev.deice.harness.Command;
import dev.deice.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The archive, away from the checkout, and the README's commands. */
@Tag("slow")
class ReleaseIT extends CloudTestBase {
  @Test
  void theArchiveRunsTheReadmesCommandsAnywhere() throws IOException {
    Command.of(
            "unzip",
            "-q",
            Project.file("functions/cli/target/deice-cli.zip"),
            "-d",
            folder.resolve("with space"))
        .run()
        .orThrow();
    Path home;
    try (Stream<Path> unpacked = Files.list(folder.resolve("with space"))) {
      home = unpacked.findFirst().orElseThrow();
    }
    // An archive that cannot be made is passed over; making one is tested with the launcher.
    Files.createFile(
        home.resolve(
            "classes-" + Runtime.version().toString().replaceAll("[^0-9A-Za-z.]", "-") + ".jsa"));
    AgedTable table = AgedTable.keepingFour(cloud, "logs.requests", 12);
    Map<Long, List<Long>> rows = table.rows();
    List<String> commands =
        Files.readString(Project.file("README.md"))
            .lines()
            .filter(line -> line.startsWith("./deice "))
            // These need the example's own time and a versioned bucket. The demo and UndoIT have
            // them.
            .filter(line -> !line.matches("\\./deice (rollback|undo) .*"))
            .toList();
    assertThat(commands)
        .anyMatch(line -> line.startsWith("./deice demo"))
        .anyMatch(line -> line.startsWith("./deice run"));

    String script =
        "set -e; cd \"$0\"; ./deice --version; source <(./deice completion); complete -p deice\n"
            + "./deice explain gc_disabled\n"
            + String.join("\n", commands);
    Command.Result result =
        Launcher.through(Path.of("bash"), folder, "-c", script, home)
            .environment(cloud.environment("readme"))
            .run()
            .orThrow();

    assertThat(result.out())
        .startsWith(home.getFileName().toString().replace('-', ' '))
        .contains("complete -o default -F", "`gc.enabled` is false", "each is as it was written");
    assertThat(result.err()).doesNotContain("building");
    assertReclaimed(table, rows);
  }
}
