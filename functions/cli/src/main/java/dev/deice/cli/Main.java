package dev.deice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deice.core.runtime.Release;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;

/** The entry point. Parses the arguments and runs a command, such as {@link RunCommand}. */
@Command(
    name = "deice",
    description = "Keeps Apache Iceberg tables small, fast and cheap.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      DemoCommand.class,
      ProbeCommand.class,
      PlanCommand.class,
      RunCommand.class,
      VerifyCommand.class,
      DoctorCommand.class,
      ReportCommand.class,
      UnownedCommand.class,
      EraseCommand.class,
      HistoryCommand.class,
      RollbackCommand.class,
      UndoCommand.class,
      RecoverCommand.class,
      ExplainCommand.class,
      CompletionCommand.class,
      CommandLine.HelpCommand.class
    },
    scope = ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    abbreviateSynopsis = true,
    sortOptions = false,
    usageHelpWidth = HelpLayout.WIDTH,
    footerHeading = "%nExamples:%n",
    footer = {
      "  deice probe '*.*'",
      "  deice run logs.requests --retain 7d --catalog jdbc:sqlite:catalog.db",
      "",
      "'deice COMMAND --help' shows a command's everyday options, and 'deice --version' the version.",
      "Exit status: 0 done, 1 a table failed, 2 wrong usage or policy, 3 unfinished (run again),",
      "4 probe's --fail-on was met."
    })
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    // Otherwise picocli loads these packages only to offer converters that no option uses.
    System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
    System.exit(
        execute(
            new PrintWriter(System.out, true, UTF_8),
            new PrintWriter(System.err, true, UTF_8),
            arguments));
  }

  static int execute(PrintWriter out, PrintWriter err, String... arguments) {
    var line = new CommandLine(new Main());
    for (CommandLine subcommand : line.getSubcommands().values()) {
      if (subcommand.getCommand() instanceof TableCommand command) {
        PolicyOptions.addFlags(subcommand.getCommandSpec(), command.topics());
      }
    }
    HelpLayout.apply(line, arguments.length > 0 && arguments[0].equals("help"));
    var usageErrors = new UsageErrors(List.of(arguments));
    line.setOut(out).setErr(err);
    if (usageErrors.hasJoinedWebhook()) {
      return usageErrors.refuseJoinedWebhook(line);
    }
    return line.setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setUsageHelpLongOptionsMaxWidth(26)
        .setParameterExceptionHandler(usageErrors)
        .setExecutionExceptionHandler(usageErrors)
        .execute(arguments);
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"deice " + Release.VERSION};
    }
  }
}
