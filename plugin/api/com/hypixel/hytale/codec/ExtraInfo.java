package com.hypixel.hytale.codec;

public class ExtraInfo {}
