package dev.deice.cli;

import dev.deice.cli.terminal.Printable;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.problem.Problem;
import dev.deice.core.run.report.TableReport;
import dev.deice.core.runtime.text.Suggestions;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine;
import picocli.CommandLine.IExecutionExceptionHandler;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Reports the errors that end a command before it reaches any table. */
record UsageErrors(List<String> arguments)
    implements IParameterExceptionHandler, IExecutionExceptionHandler {

  /** What --json prints for such an error: an empty report and the error. */
  record UsageException(List<TableReport> tables, Problem error) {}

  /** A container's list of arguments invites this, and any error about the word would quote it. */
  boolean hasJoinedWebhook() {
    return arguments.stream()
        .anyMatch(word -> word.matches("(?is)(?!--notify=).*--notify[\\s=:]*['\"]?https?://.*"));
  }

  int refuseJoinedWebhook(CommandLine line) {
    return refuse(
        line,
        new Problem(
            ErrorCode.INVALID_INPUT,
            "One argument has both --notify and its URL, and is not repeated here. Give --notify=URL as an argument of its own."));
  }

  @Override
  public int handleParseException(ParameterException error, String[] unused) {
    CommandLine line = error.getCommandLine();
    CommandSpec command = line.getCommandSpec();
    if (arguments.isEmpty()) {
      line.usage(line.getErr());
      return ExitStatus.USAGE;
    }
    String cause = String.valueOf(error.getMessage());
    String message =
        error instanceof UnmatchedArgumentException unmatched
            ? unknown(unmatched.getUnmatched().get(0), command)
            : StringUtils.stripEnd(cause, ".") + "." + procedureIn(cause);
    return refuse(
        line,
        new Problem(
            ErrorCode.INVALID_INPUT,
            "%s See '%s --help'.".formatted(withoutWebhook(message), command.qualifiedName())));
  }

  @Override
  public int handleExecutionException(Exception thrown, CommandLine line, ParseResult parsed) {
    if (arguments.contains("--verbose")) {
      thrown.printStackTrace(line.getErr());
    }
    Problem problem = Problem.of(thrown);
    return refuse(
        line, new Problem(problem.code(), problem.message() + procedureIn(problem.message())));
  }

  /** Finds another engine's procedure that was refused as a table, a step or a help topic. */
  private String procedureIn(String message) {
    return arguments.stream()
        .flatMap(argument -> Stream.of(argument.split("[=,]")))
        .filter(word -> Stream.of(message.split("[',]")).anyMatch(word::equals))
        .flatMap(word -> EngineWords.procedure(word).stream())
        .findFirst()
        .orElse("");
  }

  private static String unknown(String word, CommandSpec command) {
    boolean takesCommand = !command.subcommands().isEmpty();
    if (word.startsWith("-")) {
      // The value after '=' may be a secret.
      String name = word.split("=", 2)[0];
      String hint = takesCommand ? " Options go after the command." : hint(name, command);
      return "Unknown option " + Suggestions.quote(name) + "." + hint;
    }
    String quoted = Suggestions.quote(word.contains("://") ? "***" : word);
    return takesCommand
        ? "Unknown command %s.%s"
            .formatted(
                quoted,
                EngineWords.command(word)
                    .orElseGet(() -> Suggestions.didYouMean(word, command.subcommands().keySet())))
        : "Unexpected argument " + quoted + ".";
  }

  private static String hint(String option, CommandSpec command) {
    boolean dryRun = option.matches("(?i)--dry[-_]?run");
    if (command.name().equals("run") && (dryRun || option.equals("--apply"))) {
      return " run acts at once. 'deice plan' shows what it would do, and changes nothing.";
    }
    if (dryRun && command.findOption("--apply") != null) {
      return " Without --apply, nothing is changed.";
    }
    return EngineWords.option(option)
        .orElseGet(() -> Suggestions.didYouMean(option, command.optionsMap().keySet()));
  }

  /** picocli quotes a word that it did not expect, and a webhook's URL is a secret. */
  private String withoutWebhook(String message) {
    return arguments.stream()
        .filter(word -> word.startsWith("--notify=") || word.matches("(?is)https?://.*"))
        .reduce(
            message,
            (text, word) -> text.replace(word, word.startsWith("-") ? "--notify=***" : "***"));
  }

  private int refuse(CommandLine line, Problem problem) {
    line.getErr().println("deice: " + Printable.of(problem.message()));
    if (arguments.contains("--json")) {
      line.getOut().println(Printable.json(new UsageException(List.of(), problem)));
    }
    return ExitStatus.of(problem);
  }
}
