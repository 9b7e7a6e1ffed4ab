package wayhold.plugin;

import com.hypixel.hytale.server.core.Message;
import com.hypixel.hytale.server.core.command.system.AbstractCommand;
import com.hypixel.hytale.server.core.command.system.CommandContext;
import com.hypixel.hytale.server.core.command.system.CommandManager;
import com.hypixel.hytale.server.core.command.system.CommandSender;
import com.hypixel.hytale.server.core.command.system.ParseResult;
import com.hypixel.hytale.server.core.command.system.ParserContext;
import com.hypixel.hytale.server.core.console.ConsoleSender;
import com.hypixel.hytale.server.core.permissions.PermissionsModule;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** A command that anybody may type, and that only passes its line on. The gateway asks for permissions itself. */
final class Commands extends AbstractCommand {
    /** From 0.6 on, this takes the place of {@link #canGeneratePermission}. */
    private static final Method OPEN = Game.find(AbstractCommand.class, "requireNoPermission").orElse(null);
    private static final Set<String> REGISTERED = ConcurrentHashMap.newKeySet();

    private final Reports reports;
    private final Visits visits;

    private Commands(String name, Reports reports, Visits visits) throws Exception {
        super(name, "A command of Wayhold");
        this.reports = reports;
        this.visits = visits;
        setAllowsExtraArguments(true);
        if (OPEN != null) {
            Game.call(OPEN, this);
        }
    }

    static void register(StoragePlugin plugin, String name, Reports reports, Visits visits) throws Exception {
        if (REGISTERED.add(name)) {
            plugin.getCommandRegistry().registerCommand(new Commands(name, reports, visits));
        }
    }

    static String taken() {
        Set<String> names = new TreeSet<>();
        for (AbstractCommand command : List.copyOf(CommandManager.get().getCommandRegistration().values())) {
            if (!(command instanceof Commands)) {
                names.add(command.getName());
                names.addAll(command.getAliases());
            }
        }
        return ("taken " + Reports.line(names.toArray())).strip();
    }

    static String may(Action action) throws Action.Refused {
        String node = action.words.next();
        return "done " + PermissionsModule.get().hasPermission(action.connection().getUuid(), node, false);
    }

    @Override
    protected boolean canGeneratePermission() {
        return false;
    }

    /** Taking the call here, before the game looks at the arguments, lets any `--option` through. */
    @Override
    public CompletableFuture<Void> acceptCall(CommandSender sender, ParserContext parser, ParseResult result) {
        return pass(sender, parser.getInputString());
    }

    @Override
    protected CompletableFuture<Void> execute(CommandContext context) {
        return pass(context.sender(), context.getInputString());
    }

    private CompletableFuture<Void> pass(CommandSender sender, String line) {
        boolean isConsole = sender instanceof ConsoleSender;
        // The game's own list can lack a player who has logged in a second time.
        if (isConsole || visits.of(sender.getUuid()) != null) {
            reports.sendOrElse(Reports.line("command", isConsole ? "" : sender.getUuid(), line),
                reason -> Ability.COMMANDS.attempt(() -> sender.sendMessage(Message.raw(reason))));
        } else {
            sender.sendMessage(Message.raw("Wayhold takes commands only from players and the server's console."));
        }
        return CompletableFuture.completedFuture(null);
    }
}
