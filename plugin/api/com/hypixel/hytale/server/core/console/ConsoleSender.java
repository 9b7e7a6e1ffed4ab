package com.hypixel.hytale.server.core.console;

import com.hypixel.hytale.server.core.command.system.CommandSender;

public abstract class ConsoleSender implements CommandSender {}
