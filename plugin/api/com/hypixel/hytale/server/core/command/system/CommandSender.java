package com.hypixel.hytale.server.core.command.system;

import com.hypixel.hytale.server.core.Message;
import java.util.UUID;

public interface CommandSender {
    UUID getUuid();
    void sendMessage(Message message);
}
