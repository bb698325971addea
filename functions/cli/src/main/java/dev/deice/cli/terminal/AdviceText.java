package dev.deice.cli.terminal;

import dev.deice.core.problem.Finding;
import dev.deice.core.problem.Problem;
import java.util.List;

/** Formats findings and errors with what to do about them. */
final class AdviceText {
  private AdviceText() {}

  static List<String> finding(Finding finding) {
    return List.of(
        "%s %s: %s"
            .formatted(ReportText.word(finding.severity()), finding.code(), finding.message()),
        "  " + finding.remedy() + " See " + finding.runbook());
  }

  static List<String> error(Problem error) {
    return List.of("error " + error.code() + ": " + error.message(), "  See " + error.runbook());
  }
}
