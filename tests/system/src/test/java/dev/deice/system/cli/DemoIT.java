package dev.deice.system.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
  @TempDir Path folder;

  @Test
  void theDemoRepairsItsTableAndItsNextCommandWorks() throws IOException {
    Path odd = Files.createDirectory(folder.toRealPath().resolve("it's here"));
    String out = Launcher.in(odd, "demo").run().orThrow().out();
    assertThat(out.replaceAll(" +", " "))
        .containsSubsequence(
            "warning METADATA_BLOAT",
            "Snapshots 336 113",
            "METADATA_BLOAT is repaired",
            "Read back all 66,000 rows",
            "REMOVED 100% OF THE ROWS",
            "Rolled back.",
            "Read back all 66,000 rows again",
            "report.html for charts",
            "The table stays in " + odd);

    String next = out.strip().lines().reduce((earlier, later) -> later).orElseThrow();
    JsonNode plan = Launcher.report(Launcher.through(Path.of("sh"), odd, "-c", next + " $0"), 0);
    assertThat(Launcher.total(plan, "plannedSnapshots")).isEqualTo(113 - 25);
    assertThat(Launcher.total(plan, "plannedFiles")).isGreaterThan(113 - 25);

    // Relative paths and a secret, and then a paste in another folder.
    String probe =
        "cd deice-demo-*/ && \"$0\" probe logs.requests --retain 3d --catalog jdbc:sqlite:catalog.db"
            + " --state-dir state --property jdbc.password=$LAKE_PASSWORD \"$1\"";
    Map<String, String> secret = Map.of("LAKE_PASSWORD", "hunter2");
    Supplier<JsonNode> overdue =
        () ->
            Launcher.report(
                    Launcher.through(Path.of("sh"), odd, "-c", probe, Launcher.FILE)
                        .environment(secret),
                    0)
                .get("findings")
                .valueStream()
                .filter(finding -> finding.get("code").asText().equals("SNAPSHOTS_OVERDUE"))
                .findFirst()
                .orElse(null);
    String command = overdue.get().get("command").asText();
    assertThat(command).doesNotContain("hunter2");
    Launcher.through(Path.of("bash"), folder, "-c", command).environment(secret).run().orThrow();
    assertThat(overdue.get()).isNull();
  }
}
