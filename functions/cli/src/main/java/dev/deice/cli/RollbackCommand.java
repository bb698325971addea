package dev.deice.cli;

import dev.deice.core.run.RecoveryRunner;
import dev.deice.core.run.report.TableReport;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

@Command(
    name = "rollback",
    description = "Show what going back to an earlier snapshot abandons. With --apply, go back.",
    footer = {
      "  deice rollback shop.orders --to 4358109269873150123",
      "  deice rollback shop.orders --to '2026-01-14 09:30' --apply"
    })
final class RollbackCommand extends SingleTableCommand {
  @Option(
      names = "--to",
      paramLabel = "TARGET",
      required = true,
      preprocessor = UnquotedTime.class,
      order = 1,
      description =
          "A snapshot's id, a tag or branch, or a time. A time without an offset is in UTC.")
  String target = "";

  @Option(
      names = "--apply",
      order = 2,
      description = "Commit the rollback, and tag the abandoned head for as long as --retain.")
  boolean apply;

  /** Joins the words that a shell makes of a date, a time and a zone without quotes. */
  static final class UnquotedTime implements IParameterPreprocessor {
    @Override
    @SuppressWarnings("JdkObsolete") // picocli's interface.
    public boolean preprocess(
        Stack<String> words, CommandSpec command, ArgSpec option, Map<String, Object> info) {
      join(words, "\\d{4}-\\d\\d-\\d\\d", "\\d\\d?:\\d\\d.*");
      join(words, "\\d{4}-\\d\\d-\\d\\d.*", "(?i)Z|UTC|GMT|[+-]\\d\\d(:?\\d\\d)?|\\w+/[\\w/+-]+");
      return false;
    }

    private static void join(List<String> words, String first, String second) {
      // The next word is the last in the list.
      int next = words.size() - 1;
      if (next > 0 && words.get(next).matches(first) && words.get(next - 1).matches(second)) {
        words.set(next - 1, words.remove(next) + " " + words.get(next - 1));
      }
    }
  }

  @Override
  boolean applies() {
    return apply;
  }

  @Override
  TableReport handle(RecoveryRunner runner) {
    return runner.rollback(target);
  }
}
