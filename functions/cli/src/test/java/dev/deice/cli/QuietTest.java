package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class QuietTest extends CronTestBase {
  private static final Invocation SILENT = new Invocation(0, "", "");

  @Test
  void nothingIsPrintedOnceAllIsWell() {
    Invocation overdue = deice("probe", "--quiet");
    assertThat(overdue.out())
        .hasLineCount(1)
        .contains("logs.requests: warning MAINTENANCE_OVERDUE");
    assertThat(deice("probe", "--quiet", "--fail-on=critical")).isEqualTo(SILENT);
    Invocation met = deice("probe", "--quiet", "--fail-on=warning");
    assertThat(met).isEqualTo(new Invocation(4, "", overdue.out()));

    for (String command : List.of("plan", "run", "probe", "verify")) {
      assertThat(deice(command, "--quiet")).as(command).isEqualTo(SILENT);
    }
    assertThat(deice("report", "--quiet", "--out=" + folder.resolve("page.html")))
        .isEqualTo(SILENT);
    assertThat(deice("probe", "--quiet", "--json").table().get("findings")).isEmpty();
  }

  @Test
  void aFailureReachesStderrWhateverGoesToStdout() throws IOException {
    for (String output : List.of("--quiet", "--json", "--concurrency=1")) {
      Invocation probe = deice("probe", "logs.absent", NOT_DUE, output);
      assertThat(probe.status()).isEqualTo(1);
      assertThat(probe.err()).hasLineCount(1).startsWith("deice: logs.absent: TABLE_NOT_FOUND: ");
      assertThat(probe.out().isEmpty()).isEqualTo(output.equals("--quiet"));
    }
    assertThat(without("catalog.db", () -> deice("run", "db.t", "--json")).err())
        .hasLineCount(1)
        .startsWith("deice: *.*, db.t: CATALOG_ERROR: ");
  }
}
