package dev.deice.system.stack;

import static dev.deice.harness.QueryOutcome.moreRunsNeeded;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.harness.AgedTable;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.Project;
import dev.deice.harness.QueryOutcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The command line and the stack, on byte-for-byte the same table. */
class SameReportIT extends StackTestBase {
  // The stack makes more requests, since it checks its permissions first.
  private static final List<String> TIMES_AND_IDS =
      List.of("millis", "id", "auditTrail", "requests");

  @ParameterizedTest
  @ValueSource(strings = {"native", "athena"})
  void giveTheSameReport(String engine, @TempDir Path home) throws IOException {
    AgedTable table = deployment.table("db.same_" + engine);
    List<QueryOutcome> rounds = List.of(moreRunsNeeded(3), QueryOutcome.succeeded());
    // The stack's parameters stand where the command line has its policy file.
    Path policy =
        Files.writeString(
            home.resolve("policy.yaml"), "maxRounds: 100\ntimeLimit: 12h\nrepair: true\n");

    cloud.athena().scriptVacuums(table.name(), rounds);
    JsonNode fromStack = deployment.run(table, "engine", engine, "retain", "10d").output();
    var leftByStack = table.objects().keySet();
    table.restore();
    cloud.athena().scriptVacuums(table.name(), rounds);
    Command.Result shell =
        Command.of(Project.file("deice"), "run", table.name(), "--json", "--policy", policy)
            .arguments("--engine", engine, "--retain", "10d")
            .environment(cloud.environment("shell"))
            .environment(
                Map.of("XDG_STATE_HOME", home.toString(), "JAVA_OPTS", "-XX:TieredStopAtLevel=1"))
            .run()
            .orThrow();

    assertThat(fromStack.at("/tables/0/steps/1/deletedFiles").asInt()).isPositive();
    assertThat(comparable(JsonTrees.parse(shell.out()))).isEqualTo(comparable(fromStack));
    assertThat(table.objects()).hasSameSizeAs(leftByStack);
  }

  private static String comparable(JsonNode report) {
    JsonNode tables = report.required("tables");
    for (String field : TIMES_AND_IDS) {
      tables.findParents(field).forEach(parent -> ((ObjectNode) parent).remove(field));
    }
    // The stack's functions may not read a bucket's settings.
    tables.forEach(table -> ((ObjectNode) table).remove("undoWindow"));
    return tables.toPrettyString();
  }
}
