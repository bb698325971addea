package dev.deice.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deice.core.catalog.TableName;
import dev.deice.core.policy.Engine;
import dev.deice.core.policy.Step;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.RunStatus;
import dev.deice.core.run.report.StepReport;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Json;
import dev.deice.core.steps.compact.CompactionResult;
import dev.deice.core.steps.manifests.ManifestCounts;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TerminalTest {
  private static final String STEERING = "größe\033[2J\r\n" + (char) 0x9b + (char) 0x202e + "$1\\";

  private final StringWriter terminal = new StringWriter();

  @Test
  void namesAndMessagesCannotSteerTheTerminal() {
    var report =
        TableReport.failed(
            new TableName("db", STEERING), new Problem(ErrorCode.STORAGE_ERROR, STEERING));
    String shown = "größe\\u001b[2J\\u000d\\u000a\\u009b\\u202e$1\\";
    assertThat(ReportText.of(report, "").lines())
        .containsExactly(
            "db." + shown + ": failed",
            "",
            "  error STORAGE_ERROR: " + shown,
            "    See 'deice explain STORAGE_ERROR'.");
  }

  @Test
  void onlyARunThatSucceededSaysThatNothingWasRewritten() {
    assertThat(idleRewrite(null))
        .contains("compact: nothing rewritten.", "manifests: nothing rewritten.");
    for (ErrorCode code : List.of(ErrorCode.COMMIT_UNKNOWN, ErrorCode.ABORTED)) {
      assertThat(idleRewrite(new Problem(code, "No answer.")))
          .contains("compact: no rewrite was confirmed.", "manifests: no rewrite was confirmed.")
          .doesNotContain("nothing rewritten");
    }
  }

  private static String idleRewrite(Problem error) {
    List<StepReport> steps =
        List.of(
            step(Step.COMPACT, CompactionResult.NONE, null),
            step(Step.MANIFESTS, null, ManifestCounts.NONE));
    var run = new TableReport.Run("r", false, 1, 0, Map.of(), List.of(), List.of(), null);
    RunStatus status = error == null ? RunStatus.OK : RunStatus.FAILED;
    return ReportText.of(
        TableReport.of("db.t", status).withSteps(steps).withError(error).withRun(run), "");
  }

  private static StepReport step(Step step, CompactionResult files, ManifestCounts manifests) {
    return new StepReport(
        step, Engine.NATIVE, 1, 0, 0, 0, 0, 0, 0, 0, 0, files, null, manifests, null, null, null);
  }

  @Test
  void jsonIsSafeToPrintAndMeansTheSame() throws IOException {
    String json = Printable.json(STEERING);
    assertThat(json).doesNotContainPattern("[\\p{Cc}\\p{Cf}]");
    assertThat(Json.MAPPER.readValue(json, String.class)).isEqualTo(STEERING);
  }

  @Test
  void progressIsABarOrACountAndIsErased() {
    var line = new ProgressLine(new PrintWriter(terminal), true);
    line.begin("db.t");
    line.update("listing", 1200, 0);
    line.update("reading", 1, 4);
    line.end();
    line.update("late", 1, 1);
    assertThat(terminal.toString())
        .contains("db.t  listing 1,200", "db.t  reading [######------------------] 1 of 4")
        .endsWith("\r\033[K");
  }

  @Test
  void severalTablesShareOneBar() {
    var line = new ProgressLine(new PrintWriter(terminal), true);
    line.begin("");
    line.tables(1, 4);
    line.forTable("db.t").update("reading", 3, 1200);
    line.above(() -> terminal.write("db.s: ok\n"));
    assertThat(terminal.toString())
        .containsSubsequence(
            "\r\033[Kdb.s: ok\n",
            "[######------------------] 1 of 4 tables  db.t  reading 3 of 1,200");
  }

  @Test
  void aWaitIsToldOnceEvenOffATerminal() {
    var line = new ProgressLine(new PrintWriter(terminal), false);
    line.begin("db.t");
    line.waiting("Waiting for Athena.");
    line.waiting("Waiting for Athena.");
    assertThat(terminal.toString().lines()).containsExactly("Waiting for Athena.");
  }

  @Test
  void progressIsSilentOffATerminal() {
    var line = new ProgressLine(new PrintWriter(terminal), false);
    line.begin("db.t");
    line.update("listing", 1, 2);
    line.end();
    assertThat(terminal.toString()).isEmpty();
  }
}
