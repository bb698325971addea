package dev.deice.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.catalog.TableName;
import dev.deice.core.policy.Step;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.recovery.undo.UndoWindow;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.StepReportBuilder;
import dev.deice.core.run.report.TableReport;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OverviewTextTest {
  private static TableReport ok(String name) {
    return TableReport.of(name, RunStatus.OK);
  }

  private static TableReport failed(String name, ErrorCode code, String message) {
    return TableReport.failed(new TableName("db", name), new Problem(code, message));
  }

  @Test
  void oddNamesStayWholeAndShiftNoOtherRow() {
    String longName = "db." + "n".repeat(200);

    String text = OverviewText.of(List.of(ok("db.\033[2J\n"), ok("db.a"), ok(longName)));

    assertThat(text.lines())
        .startsWith(
            "Table                Health   Findings",
            "db.\\u001b[2J\\u000a   ok",
            "db.a                 ok",
            longName + "   ok");
  }

  @Test
  void thousandsOfInterruptedTablesShareOneCauseAndHideNoFailure() {
    List<TableReport> tables =
        Stream.concat(
                IntStream.range(0, 2000).mapToObj(n -> failed("t" + n, ErrorCode.ABORTED, "Cut.")),
                Stream.of(ok("db.done"), failed("z", ErrorCode.PERMISSION_DENIED, "No access.")))
            .toList();

    String text = OverviewText.of(tables);

    assertThat(text.lines().toList().get(1)).startsWith("db.z ").endsWith("PERMISSION_DENIED");
    assertThat(text)
        .containsOnlyOnce("Cut.")
        .containsSubsequence("No access.", "db.t0 and 1,999 more")
        .endsWith("2,002 tables: 1 failed, 2,000 interrupted, 1 ok\n");
  }

  @Test
  void causesBeyondTheFirstFewAreCounted() {
    List<TableReport> tables =
        IntStream.range(0, 8)
            .mapToObj(n -> failed("t" + n, ErrorCode.STORAGE_ERROR, "Cause " + n))
            .toList();

    assertThat(OverviewText.of(tables))
        .contains("Cause 4", "not shown for 3 more tables", "--details")
        .doesNotContain("Cause 5");
  }

  @Test
  void aVersionedBucketFreesNothingYet() {
    assertThat(FreedText.of(List.of(swept(true, 7), swept(false, null))).orElseThrow())
        .contains("(5.0 kB)", "expires them after 7 days");
    assertThat(FreedText.of(List.of(swept(true, 7), swept(true, 30))).orElseThrow())
        .contains("(10.0 kB)", "after up to 30 days");
    assertThat(FreedText.of(List.of(swept(true, 7), swept(true, null))).orElseThrow())
        .contains("until you add a lifecycle rule");
    assertThat(FreedText.of(List.of(swept(null, null))).orElseThrow()).contains("If it is");
    assertThat(FreedText.of(List.of(swept(false, null)))).isEmpty();
  }

  private static TableReport swept(Boolean versioned, Integer days) {
    return ok("db.t")
        .withSteps(List.of(StepReportBuilder.builder().step(Step.SWEEP).deletedBytes(5000).build()))
        .withUndoWindow(new UndoWindow(versioned, versioned, days, "", List.of()));
  }
}
